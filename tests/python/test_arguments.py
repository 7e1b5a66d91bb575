"""What hosts pass: kernel arguments, options and paths."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

TYPES = {"uchar": "u1", "short": "i2", "uint": "u4", "long": "i8", "float": "f4", "double": "f8"}


@pytest.mark.parametrize("name", TYPES)
def test_a_vector_of_three_takes_the_room_of_four(device, name):
    kernel = device.kernel(f"""kernel void spread({name}3 a, short s, {name}3 b, char c, global {name} *out) {{
        vstore3(a, 0, out);
        vstore3(b.zyx, 1, out);
        out[6] = s;
        out[7] = c;
    }}""")
    a, b = np.array([[1, 2, 3, 111], [4, 5, 6, 112]], TYPES[name])
    out = np.zeros(9, TYPES[name])
    device.run(kernel, (1,), None, a.tobytes(), np.int16(70), b.tobytes(), np.int8(80), out)
    assert_array_equal(out, [1, 2, 3, 6, 5, 4, 70, 80, 0])


@pytest.mark.parametrize(
    ("folder", "option"),
    [("cl-std-w-g", "-I{}"), ("two words", '-I"{}"'), ("a -D B=1  (old)", '-I "{}"'), ("café ñ", '-I "{}"')],
)
def test_include_folders_with_awkward_names(device, tmp_path, folder, option):
    (tmp_path / folder / "parts").mkdir(parents=True)
    (tmp_path / folder / "all.h").write_text('#include "parts/one.h"\n')
    (tmp_path / folder / "parts/one.h").write_text(f"enum {{ LETTERS = {len(folder)} }};\n")
    source = "#include <all.h>\nkernel void letters(global int *out) { *out = LETTERS; }"
    out = np.zeros(1, np.int32)
    device.run(device.kernel(source, [option.format(tmp_path / folder)]), (1,), None, out)
    assert out[0] == len(folder)
