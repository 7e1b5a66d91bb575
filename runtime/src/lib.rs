//! Devices, contexts, queues, events, memory, programs, kernels and the scheduler.
