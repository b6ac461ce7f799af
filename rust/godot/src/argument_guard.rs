//! Keeps a typed dictionary that a script passes by mistake from aborting the process.
//!
//! The bindings word a wrong argument by printing it, and cannot print a typed dictionary. So each method is registered
//! behind a guard, which hands them an empty dictionary to complain of in its place.

#![allow(unsafe_code)]

use std::ffi::c_void;

use godot::prelude::*;
use godot::sys;

pub type Register = unsafe extern "C" fn(
    sys::GDExtensionClassLibraryPtr,
    sys::GDExtensionConstStringNamePtr,
    *const sys::GDExtensionClassMethodInfo,
);

/// What the bindings asked to have called. It lasts as long as the process.
struct Method {
    call: sys::GDExtensionClassMethodCall,
    /// The places of the parameters that take no dictionary.
    strict: Vec<usize>,
}

/// Registers a method with the engine, behind the guard if it needs one.
///
/// # Safety
///
/// The arguments must be fit for `engine`.
pub unsafe fn register(
    engine: Register,
    library: sys::GDExtensionClassLibraryPtr,
    class: sys::GDExtensionConstStringNamePtr,
    info: *const sys::GDExtensionClassMethodInfo,
) {
    // SAFETY: the description has as many arguments as it says, and the engine copies it before it returns.
    unsafe {
        let mut info = *info;
        let open = [sys::GDEXTENSION_VARIANT_TYPE_NIL, sys::GDEXTENSION_VARIANT_TYPE_DICTIONARY];
        let is_strict = |&index: &usize| !open.contains(&(*info.arguments_info.add(index)).type_);
        let strict: Vec<_> = (0..info.argument_count as usize).filter(is_strict).collect();
        // The bindings keep no data with a method, so its place is free for ours.
        if !strict.is_empty() && info.method_userdata.is_null() {
            info.method_userdata = Box::into_raw(Box::new(Method { call: info.call_func, strict })).cast();
            info.call_func = Some(guard);
        }
        engine(library, class, &info);
    }
}

unsafe extern "C" fn guard(
    method: *mut c_void,
    instance: sys::GDExtensionClassInstancePtr,
    arguments: *const sys::GDExtensionConstVariantPtr,
    count: sys::GDExtensionInt,
    result: sys::GDExtensionVariantPtr,
    error: *mut sys::GDExtensionCallError,
) {
    // SAFETY: the data is what `register` made, and the engine passes `count` pointers to variants.
    unsafe {
        let Method { call: Some(call), strict } = &*method.cast::<Method>() else { return };
        let is_dictionary =
            |index: usize| (*(*arguments.add(index)).cast::<Variant>()).get_type() == VariantType::DICTIONARY;
        let Some(&wrong) = strict.iter().find(|&&index| index < count as usize && is_dictionary(index)) else {
            return call(std::ptr::null_mut(), instance, arguments, count, result, error);
        };
        let (empty, mut safe) =
            (VarDictionary::new().to_variant(), std::slice::from_raw_parts(arguments, count as usize).to_vec());
        safe[wrong] = std::ptr::from_ref(&empty).cast();
        call(std::ptr::null_mut(), instance, safe.as_ptr(), count, result, error);
    }
}
