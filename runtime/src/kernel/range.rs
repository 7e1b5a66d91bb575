//! The index space that a launch asks for, and its checks.

use ferrocl_abi::launch::NdRange;
use ferrocl_abi::limits::MAX_WORK_GROUP_SIZE;

use crate::Result;
use crate::program::loaded::LoadedKernel;

/// Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkRange {
    pub dimensions: usize,
    pub offset: [usize; 3],
    pub global: [usize; 3],
    pub local: Option<[usize; 3]>,
}

impl WorkRange {
    /// Call this before reading `dimensions` values from the application.
    #[inline]
    pub fn check_dimensions(dimensions: u32) -> Result<usize> {
        require!(
            (1..=3).contains(&dimensions),
            CL_INVALID_WORK_DIMENSION,
            "{dimensions} dimensions are not 1 to 3"
        );
        Ok(dimensions as usize)
    }

    /// Each list has a value for each dimension. Without a global size there is no work.
    #[inline]
    pub fn new(
        dimensions: u32,
        offset: Option<&[usize]>,
        global: Option<&[usize]>,
        local: Option<&[usize]>,
    ) -> Result<WorkRange> {
        let dimensions = WorkRange::check_dimensions(dimensions)?;
        let pad = |values: &[usize], unused| std::array::from_fn(|d| *values.get(d).unwrap_or(&unused));
        Ok(WorkRange {
            dimensions,
            offset: pad(offset.unwrap_or_default(), 0),
            global: pad(global.unwrap_or(&[0; 3][..dimensions]), 1),
            local: local.map(|local| pad(local, 1)),
        })
    }

    pub(crate) fn is_uniform(&self) -> bool {
        self.local.is_none_or(|local| (0..3).all(|d| self.global[d].is_multiple_of(local[d])))
    }

    /// From an `ndrange_t`.
    pub(crate) fn from_kernel(range: &NdRange) -> Result<WorkRange> {
        let dimensions = WorkRange::check_dimensions(range.dimensions as u32)?;
        let lists = [range.offset, range.global, range.local].map(|list| list.map(|value| value as usize));
        let [offset, global, local] = lists.each_ref().map(|list| &list[..dimensions]);
        WorkRange::new(dimensions as u32, Some(offset), Some(global), (local[0] != 0).then_some(local))
    }

    /// Checks the range against the kernel and settles the group size. An empty range gives `None`.
    pub(crate) fn resolve(&self, kernel: &LoadedKernel, threads: usize) -> Result<Option<NdRange>> {
        let (offset, global) = (self.offset.map(|value| value as u64), self.global.map(|value| value as u64));
        if global.contains(&0) {
            return Ok(None);
        }
        let fits = (0..3).all(|d| offset[d].checked_add(global[d]).is_some());
        require!(fits, CL_INVALID_GLOBAL_OFFSET, "the global offset and size together overflow");
        let items = global.iter().try_fold(2u64, |items, &size| items.checked_mul(size));
        require!(items.is_some(), CL_INVALID_GLOBAL_WORK_SIZE, "{global:?} is 2^63 work-items or more");

        let info = kernel.info();
        let required = info.required_group_size.map(|size| size.map(u64::from));
        let given = self.local.map(|size| size.map(|value| value as u64));
        let (sub_groups, sub_group_size) =
            (info.required_sub_group_count.map(u64::from), u64::from(kernel.usage().sub_group_size));
        let filled = sub_groups.map(|count| [count * sub_group_size, 1, 1]);
        let local =
            given.or(required).or(filled).unwrap_or_else(|| kernel.code.default_group_size(global, threads));
        require!(
            required.is_none_or(|required| required == local),
            CL_INVALID_WORK_GROUP_SIZE,
            "the kernel requires a group size of {:?}, not {local:?}",
            required.unwrap_or(local)
        );
        let limit = MAX_WORK_GROUP_SIZE as u64;
        require!(
            local.iter().all(|&size| size <= limit),
            CL_INVALID_WORK_ITEM_SIZE,
            "the group size {local:?} is above {limit} in one dimension"
        );
        require!(
            (1..=limit).contains(&local.iter().product()),
            CL_INVALID_WORK_GROUP_SIZE,
            "a group has 1 to {limit} work-items, not {local:?}"
        );
        require!(
            sub_groups.is_none_or(|count| count == local.iter().product::<u64>().div_ceil(sub_group_size)),
            CL_INVALID_WORK_GROUP_SIZE,
            "the kernel requires {} sub-groups of {sub_group_size} in a group, which {local:?} does not give",
            sub_groups.unwrap_or(0)
        );
        let range = NdRange { dimensions: self.dimensions as u64, offset, global, local };
        require!(
            info.allows_non_uniform_groups || range.is_uniform(),
            CL_INVALID_WORK_GROUP_SIZE,
            "the group size {local:?} does not divide the global size {global:?}, which this program needs"
        );
        Ok(Some(range))
    }
}
