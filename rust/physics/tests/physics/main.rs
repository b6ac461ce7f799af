//! The step, as its caller sees it.

mod baking;
mod contacts;
mod exactness;
mod joints;
mod limits;
mod sleep;
mod vehicles;
mod yard;
