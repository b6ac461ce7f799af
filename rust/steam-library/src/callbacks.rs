//! Valve's manual dispatch: the callbacks and call results that wait on a pipe.

use steamworks::sys;

/// A copy of one callback's structure.
pub struct Callback {
    pub kind: i32,
    /// The call that it answers, if it is a call result.
    pub call: Option<sys::SteamAPICall_t>,
    /// Empty if that call failed.
    bytes: Vec<u8>,
}

impl Callback {
    /// The structure or a field of it, unless the callback is too short.
    ///
    /// # Safety
    /// Any bytes that Steam puts there must be a valid `T`. So read an enum as an integer: Valve adds values.
    pub unsafe fn read<T>(&self, offset: usize) -> Option<T> {
        let bytes = self.bytes.get(offset..offset + size_of::<T>())?;
        // SAFETY: the bytes are there, and the caller vouches for their meaning.
        Some(unsafe { bytes.as_ptr().cast::<T>().read_unaligned() })
    }

    pub fn int(&self, offset: usize) -> Option<i32> {
        // SAFETY: any bytes are an integer.
        unsafe { self.read(offset) }
    }

    pub fn id(&self, offset: usize) -> Option<u64> {
        // SAFETY: any bytes are an integer.
        unsafe { self.read(offset) }
    }
}

/// Takes all that wait.
pub fn take(pipe: sys::HSteamPipe) -> Vec<Callback> {
    let mut callbacks = Vec::new();
    // SAFETY: this is the loop in `steam_api.h`. Each callback is copied before it is freed.
    unsafe {
        sys::SteamAPI_ManualDispatch_RunFrame(pipe);
        let mut message: sys::CallbackMsg_t = std::mem::zeroed();
        while sys::SteamAPI_ManualDispatch_GetNextCallback(pipe, &mut message) {
            let (start, length) = (message.m_pubParam, usize::try_from(message.m_cubParam).unwrap_or(0));
            let bytes = if start.is_null() { Vec::new() } else { std::slice::from_raw_parts(start, length).to_vec() };
            let callback = Callback { kind: message.m_iCallback, call: None, bytes };
            if callback.kind == sys::SteamAPICallCompleted_t_k_iCallback as i32 {
                callbacks.extend(callback.read(0).map(|completed| result_of(pipe, completed)));
            } else {
                callbacks.push(callback);
            }
            sys::SteamAPI_ManualDispatch_FreeLastCallback(pipe);
        }
    }
    callbacks
}

fn result_of(pipe: sys::HSteamPipe, completed: sys::SteamAPICallCompleted_t) -> Callback {
    let sys::SteamAPICallCompleted_t { m_hAsyncCall: call, m_iCallback: kind, m_cubParam: size } = completed;
    let (mut bytes, mut has_failed) = (vec![0; size as usize], false);
    // SAFETY: the buffer has the size that Steam named.
    let is_read = unsafe {
        let buffer = bytes.as_mut_ptr().cast();
        sys::SteamAPI_ManualDispatch_GetAPICallResult(pipe, call, buffer, size as i32, kind, &mut has_failed)
    };
    Callback { kind, call: Some(call), bytes: if is_read && !has_failed { bytes } else { Vec::new() } }
}
