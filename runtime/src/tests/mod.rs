//! The protocol of events, queues and the pool, under many seeded interleavings. A lost wake-up is a deadlock here.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use opencl_sys::*;
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::sync::mpsc::channel;
use shuttle::{Config, Runner, thread};

use crate::*;

const RUNS: usize = 1000;
const IN_ORDER: u64 = 0;
const OUT_OF_ORDER: u64 = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
const LATER: Submit = Submit { blocking: false, wants_event: true };
const NOW: Submit = Submit { blocking: true, wants_event: true };

fn check(scenario: fn(&Arc<Context>)) {
    let run = move || scenario(&Context::new(&[Device::root()], Vec::new(), None).unwrap());
    let mut config = Config::new();
    config.stack_size = 256 << 10;
    config.silence_warnings = true;
    Runner::new(RandomScheduler::new_from_seed(1, RUNS), config.clone()).run(run);
    Runner::new(PctScheduler::new_from_seed(2, 3, RUNS), config).run(run);
}

fn queue(context: &Arc<Context>, flags: u64) -> Arc<Queue> {
    Queue::new(context, Device::root(), flags, None, Vec::new()).unwrap()
}

fn enqueue(queue: &Arc<Queue>, command: Command, waits: &[&Arc<Event>]) -> Arc<Event> {
    queue.enqueue(command, waits, LATER).unwrap().unwrap()
}

fn call(queue: &Arc<Queue>, waits: &[&Arc<Event>], function: impl FnOnce() + Send + 'static) -> Arc<Event> {
    enqueue(queue, Command::native_kernel(queue, &[], Box::new(function)).unwrap(), waits)
}

/// The order in which commands ran.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u32>>>);

impl Log {
    fn entry(&self, number: u32) -> impl FnOnce() + Send + 'static {
        let log = self.clone();
        move || {
            thread::sleep(Default::default());
            log.0.lock().unwrap().push(number);
        }
    }

    fn entries(&self) -> Vec<u32> {
        self.0.lock().unwrap().clone()
    }
}

#[test]
fn an_in_order_queue_keeps_the_order_of_each_thread() {
    check(|context| {
        let (queue, log) = (queue(context, IN_ORDER), Log::default());
        let threads = [10, 20].map(|base| {
            let (queue, log) = (queue.clone(), log.clone());
            thread::spawn(move || {
                (base..base + 3).for_each(|number| _ = call(&queue, &[], log.entry(number)));
                queue.finish().unwrap();
                let own: Vec<_> =
                    log.entries().into_iter().filter(|number| number / 10 == base / 10).collect();
                assert_eq!(own, [base, base + 1, base + 2]);
            })
        });
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

#[test]
fn enqueued_work_progresses_with_no_further_call() {
    check(|context| {
        let (first, second) = (queue(context, IN_ORDER), queue(context, OUT_OF_ORDER));
        let (sender, receiver) = channel();
        let send = |number| {
            let sender = sender.clone();
            move || sender.send(number).unwrap()
        };
        let earlier = call(&first, &[], send(1));
        call(&second, &[&earlier], send(2));
        assert_eq!([receiver.recv(), receiver.recv()], [Ok(1), Ok(2)]);
    });
}

#[test]
fn a_caller_that_leaves_hands_the_rest_to_a_worker() {
    check(|context| {
        let (queue, (sender, receiver)) = (queue(context, IN_ORDER), channel());
        let first = call(&queue, &[], || ());
        call(&queue, &[], move || sender.send(7).unwrap());
        Event::wait_all(&[&first]).unwrap();
        assert_eq!(receiver.recv(), Ok(7));
    });
}

#[test]
fn a_barrier_divides_an_out_of_order_queue() {
    check(|context| {
        let (queue, log) = (queue(context, OUT_OF_ORDER), Log::default());
        for number in [1, 2] {
            call(&queue, &[], log.entry(number));
            call(&queue, &[], log.entry(number));
            enqueue(&queue, Command::barrier(), &[]);
        }
        queue.enqueue(Command::marker(), &[], NOW).unwrap();
        assert_eq!(log.entries(), [1, 1, 2, 2]);
    });
}

#[test]
fn a_user_event_holds_back_a_chain_across_queues() {
    check(|context| {
        let (first, second, log) = (queue(context, IN_ORDER), queue(context, IN_ORDER), Log::default());
        let gate = Event::user(context);
        let earlier = call(&first, &[&gate], log.entry(2));
        call(&second, &[&earlier], log.entry(3));
        let opening = log.entry(1);
        thread::spawn(move || {
            opening();
            gate.set_user_status(CL_COMPLETE).unwrap();
        });
        second.finish().unwrap();
        assert_eq!(log.entries(), [1, 2, 3]);
    });
}

#[test]
fn a_failed_event_fails_its_dependants_and_wakes_their_waiters() {
    check(|context| {
        let (queue, log, gate) = (queue(context, OUT_OF_ORDER), Log::default(), Event::user(context));
        let failing = gate.clone();
        thread::spawn(move || failing.set_user_status(-1).unwrap());
        let direct = call(&queue, &[&gate], log.entry(1));
        let indirect = call(&queue, &[&direct], log.entry(2));
        call(&queue, &[], log.entry(3));
        let refusal = Event::wait_all(&[&indirect]).unwrap_err();
        assert_eq!([refusal.code, direct.status()], [CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST; 2]);
        queue.finish().unwrap();
        assert_eq!(log.entries(), [3]);
    });
}

#[test]
fn a_released_user_event_fails_what_waits_for_it() {
    check(|context| {
        let gate = Event::user(context);
        let waiting = call(&queue(context, IN_ORDER), &[&gate], || ());
        thread::spawn(move || drop(gate));
        assert_eq!(
            Event::wait_all(&[&waiting]).unwrap_err().code,
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
        );
    });
}

#[test]
fn each_callback_comes_once_and_may_call_back_in() {
    check(|context| {
        let (queue, (sender, receiver)) = (queue(context, IN_ORDER), channel());
        let event = call(&queue, &[], || ());
        for status in [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE] {
            let (queue, sender) = (queue.clone(), sender.clone());
            event
                .on_status(
                    status,
                    Box::new(move |got| _ = call(&queue, &[], move || sender.send(got).unwrap())),
                )
                .unwrap();
        }
        drop((sender, event, queue));
        let mut received: Vec<_> = receiver.iter().collect();
        received.sort();
        assert_eq!(received, [CL_COMPLETE, CL_RUNNING, CL_SUBMITTED]);
    });
}

#[test]
fn a_shared_step_ends_before_the_next_command_and_its_buffer_outlives_it() {
    const SIZE: usize = 384 << 10;
    check(|context| {
        let (queue, released) = (queue(context, IN_ORDER), Arc::new(AtomicUsize::new(0)));
        // SAFETY: there is no host pointer.
        let buffer = unsafe { Memory::buffer(context, 0, SIZE, std::ptr::null_mut(), Vec::new()) }.unwrap();
        let counter = released.clone();
        buffer.on_destroy(Box::new(move || _ = counter.fetch_add(1, SeqCst)));
        for byte in [1, 2] {
            enqueue(&queue, Command::fill_buffer(&queue, &buffer, &[byte], 0, SIZE).unwrap(), &[]);
        }
        let mut contents = vec![0; SIZE];
        // SAFETY: `contents` has this size, and the read blocks.
        let read = unsafe { Command::read_buffer(&queue, &buffer, 0, SIZE, contents.as_mut_ptr()) }.unwrap();
        drop(buffer);
        assert_eq!(released.load(SeqCst), 0);
        queue.enqueue(read, &[], NOW).unwrap();
        assert!(contents == vec![2; SIZE]);
        assert_eq!(released.load(SeqCst), 1);
    });
}

#[test]
fn a_semaphore_orders_two_queues_whichever_side_comes_first() {
    check(|context| {
        let (first, second, log) = (queue(context, IN_ORDER), queue(context, IN_ORDER), Log::default());
        let semaphore = Semaphore::new(context, None, Vec::new()).unwrap();
        let (signalled, entry) = (semaphore.clone(), log.entry(1));
        thread::spawn(move || {
            call(&first, &[], entry);
            first.signal_semaphores(&[&signalled], &[], LATER).unwrap();
        });
        second.wait_semaphores(&[&semaphore], &[], LATER).unwrap();
        call(&second, &[], log.entry(2));
        second.finish().unwrap();
        assert_eq!(log.entries(), [1, 2]);
        assert!(!semaphore.is_signalled());
    });
}
