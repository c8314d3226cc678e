//! Turns a kernel's bad address or division by zero into an error, where it would kill the process.
//!
//! The handler acts only on a fault in a kernel's fiber, which it makes return. Any other goes to the handler before it.

use std::{
    cell::Cell,
    ffi::{c_int, c_void},
    fmt, mem, ptr,
    sync::OnceLock,
};

use corosensei::trap::{CoroutineTrapHandler, TrapHandlerRegs};

const SIGNALS: [c_int; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP];

/// A fiber that has run out of stack has its stack pointer up to this far below it.
const OVERRUN: usize = 1 << 20;

type Handler = CoroutineTrapHandler<Option<Fault>>;

thread_local!(static RUNNING: Cell<Option<Handler>> = const { Cell::new(None) });

static EARLIER: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

#[derive(Clone, Copy)]
pub(super) struct Fault {
    signal: c_int,
    address: usize,
    is_beside_stack: bool,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.signal {
            libc::SIGFPE => f.write_str("it divided an integer by zero"),
            libc::SIGILL | libc::SIGTRAP => f.write_str("it reached an illegal instruction"),
            _ if self.is_beside_stack => f.write_str("it ran out of stack"),
            _ => write!(f, "it used the illegal address {:#x}", self.address),
        }
    }
}

pub(super) fn install() {
    EARLIER.get_or_init(|| {
        // SAFETY: zeros are a valid action, and the handler has the form that `SA_SIGINFO` asks for.
        SIGNALS.map(|signal| unsafe {
            let [mut action, mut earlier]: [libc::sigaction; 2] = mem::zeroed();
            (action.sa_sigaction, action.sa_flags) =
                (handle as *const () as usize, libc::SA_SIGINFO | libc::SA_ONSTACK);
            libc::sigaction(signal, &action, &mut earlier);
            earlier
        })
    });
}

/// `resume` runs the fiber that `handler` is for.
pub(super) fn catching<T>(handler: Handler, resume: impl FnOnce() -> T) -> T {
    RUNNING.set(Some(handler));
    let result = resume();
    RUNNING.set(None);
    result
}

unsafe extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the system gives valid pointers. The fiber's frames are a kernel's, and own nothing.
    unsafe {
        let registers = &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext;
        let (stack, address, is_fault) =
            (stack_pointer(registers), (*info).si_addr() as usize, (*info).si_code > 0);
        let is_its = |fiber: &Handler| {
            (0..OVERRUN).step_by(4096).any(|up| fiber.stack_ptr_in_bounds(stack.wrapping_add(up)))
        };
        if let Some(fiber) = RUNNING.get().filter(|fiber| is_fault && is_its(fiber)) {
            let fault = Fault { signal, address, is_beside_stack: address.abs_diff(stack) < 4096 };
            return redirect(registers, fiber.setup_trap_handler(move || Some(fault)));
        }
        let earlier = EARLIER.get().zip(SIGNALS.iter().position(|&it| it == signal));
        libc::sigaction(signal, &earlier.map_or(mem::zeroed(), |(all, index)| all[index]), ptr::null_mut());
        // A fault happens again when this returns.
        if !is_fault || signal == libc::SIGTRAP {
            libc::raise(signal);
        }
    }
}

#[cfg(target_arch = "x86_64")]
fn stack_pointer(registers: &libc::mcontext_t) -> usize {
    registers.gregs[libc::REG_RSP as usize] as usize
}

#[cfg(target_arch = "x86_64")]
fn redirect(registers: &mut libc::mcontext_t, TrapHandlerRegs { rip, rsp, rbp, rdi, rsi }: TrapHandlerRegs) {
    use libc::{REG_RBP, REG_RDI, REG_RIP, REG_RSI, REG_RSP};
    for (register, value) in [(REG_RIP, rip), (REG_RSP, rsp), (REG_RBP, rbp), (REG_RDI, rdi), (REG_RSI, rsi)]
    {
        registers.gregs[register as usize] = value as i64;
    }
}

#[cfg(target_arch = "aarch64")]
fn stack_pointer(registers: &libc::mcontext_t) -> usize {
    registers.sp as usize
}

#[cfg(target_arch = "aarch64")]
fn redirect(registers: &mut libc::mcontext_t, TrapHandlerRegs { pc, sp, x0, x1, x29, lr }: TrapHandlerRegs) {
    (registers.pc, registers.sp) = (pc, sp);
    [(0, x0), (1, x1), (29, x29), (30, lr)]
        .into_iter()
        .for_each(|(index, value)| registers.regs[index] = value);
}
