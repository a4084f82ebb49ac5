//! The plain WASM interface, which needs no imports: a host writes a request into memory from
//! `isoql_alloc`, passes it to `isoql_call`, and reads the reply where that points.

use std::cell::RefCell;

use crate::Host;

thread_local! {
    static STATE: RefCell<(Host, Vec<u8>)> = RefCell::default();
}

#[unsafe(no_mangle)]
pub extern "C" fn isoql_alloc(length: usize) -> *mut u8 {
    Box::into_raw(vec![0u8; length].into_boxed_slice()).cast()
}

/// Frees the request. The reply is a little-endian `u32` length and that many bytes of JSON, and lasts
/// until the next call.
///
/// # Safety
///
/// `request` must come from `isoql_alloc(length)`, and not be used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn isoql_call(request: *mut u8, length: usize) -> *const u8 {
    // SAFETY: the caller hands back the allocation that `isoql_alloc` leaked.
    let request = unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(request, length)) };
    STATE.with_borrow_mut(|(host, framed)| {
        // Bytes that are not UTF-8 are not JSON either, and get that answer.
        let reply = host.call(std::str::from_utf8(&request).unwrap_or_default());
        *framed = [&(reply.len() as u32).to_le_bytes(), reply.as_bytes()].concat();
        framed.as_ptr()
    })
}
