//! Turns the code of one work-item into vector code for many.
