//! The tools that are always served. The comments on their structs become the descriptions that a
//! model reads in every prompt, so they are terse.

mod reads;
mod writes;

pub use self::{reads::*, writes::*};
