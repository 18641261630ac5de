//go:build linux && (amd64 || arm64)

package confine

import (
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// filterRule takes an action on a system call whose arguments meet all the conditions.
type filterRule struct {
	call   uint32
	action uint32
	when   []condition
}

// condition tests the low 32 bits of an argument, which are all that the kernel reads of an int.
type condition struct {
	arg, mask, value uint32
	negated          bool
}

func is(arg, value int) condition {
	return condition{arg: uint32(arg), mask: ^uint32(0), value: uint32(value)}
}

func isNot(arg, value int) condition {
	c := is(arg, value)
	c.negated = true
	return c
}

func deny(call uint32, when ...condition) filterRule {
	return filterRule{call, unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM), when}
}

// absent makes a call look as it does on an older kernel, so that programs fall back on another.
func absent(call uint32) filterRule {
	return filterRule{call: call, action: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
}

// The offsets in struct seccomp_data, on a little-endian machine.
const (
	callOffset = 0
	archOffset = 4
	argsOffset = 16
)

// loadFilter applies rules to the calling thread and all that it starts.
// If flags ask for a listener, it returns that descriptor.
func loadFilter(rules []filterRule, flags uintptr) (int, error) {
	// A 32-bit program, or an x32 one, has other numbers for the same calls.
	const firstX32Call = 0x40000000
	program := []bpf.Instruction{
		bpf.LoadAbsolute{Off: archOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: auditArch, SkipFalse: 2},
		bpf.LoadAbsolute{Off: callOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpLessThan, Val: firstX32Call, SkipTrue: 1},
		bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
	}
	for _, r := range rules {
		program = append(program, r.instructions()...)
	}
	program = append(program, bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW})
	assembled, err := bpf.Assemble(program)
	if err != nil {
		return 0, err
	}
	filter := make([]unix.SockFilter, len(assembled))
	for i, raw := range assembled {
		filter[i] = unix.SockFilter{Code: raw.Op, Jt: raw.Jt, Jf: raw.Jf, K: raw.K}
	}
	loaded := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&loaded)))
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}

// instructions expects the call's number in the accumulator, and leaves it there for the next rule.
func (r filterRule) instructions() []bpf.Instruction {
	const perCondition = 3
	var body []bpf.Instruction
	for i, c := range r.when {
		test := bpf.JumpEqual
		if c.negated {
			test = bpf.JumpNotEqual
		}
		pastReturn := perCondition*(len(r.when)-1-i) + 1
		body = append(body,
			bpf.LoadAbsolute{Off: argsOffset + 8*c.arg, Size: 4},
			bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: c.mask},
			bpf.JumpIf{Cond: test, Val: c.value, SkipFalse: uint8(pastReturn)},
		)
	}
	body = append(body, bpf.RetConstant{Val: r.action})
	if len(r.when) > 0 {
		body = append(body, bpf.LoadAbsolute{Off: callOffset, Size: 4})
	}
	head := bpf.JumpIf{Cond: bpf.JumpEqual, Val: r.call, SkipFalse: uint8(len(body))}
	return append([]bpf.Instruction{head}, body...)
}
