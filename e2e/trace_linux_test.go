package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// traced runs a program, and holds it before each system call that changes or
// syncs a state file or a copy of one. If proceed then returns false, the
// program is killed and the call is not made. traced returns the exit code,
// which is -1 after a kill, and all that the program printed.
//
// It uses ptrace, so that it can stop stock and OpenTofu as well as Strand.
func (d *Dir) traced(proceed func() bool, program string, args ...string) (code int, output string) {
	d.t.Helper()
	// Only the thread that started the program may trace it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	log, err := os.Create(filepath.Join(d.Path, "traced.log"))
	must(d.t, err)
	cmd := d.Command(program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
	must(d.t, cmd.Start())
	must(d.t, log.Close())
	// The exit status is collected below, so this only frees the command.
	defer func() { _ = cmd.Wait() }()

	pid := cmd.Process.Pid
	next := func() (thread int, status syscall.WaitStatus) {
		thread, err := syscall.Wait4(-pid, &status, syscall.WALL, nil)
		must(d.t, err)
		return thread, status
	}
	ended := func(thread int, status syscall.WaitStatus) bool { return thread == pid && !status.Stopped() }

	thread, status := next()
	defer func() {
		// If proceed fails the test, the held threads must still be collected.
		for !ended(thread, status) {
			_ = cmd.Process.Kill()
			thread, status = next()
		}
	}()
	must(d.t, syscall.PtraceSetOptions(pid, syscall.PTRACE_O_TRACECLONE|syscall.PTRACE_O_TRACESYSGOOD))

	const atCall = syscall.SIGTRAP | 0x80
	inCall := map[int]bool{} // a thread stops on its way into a call, and on its way out
	for ; !ended(thread, status); thread, status = next() {
		signal := status.StopSignal()
		if signal == atCall {
			inCall[thread] = !inCall[thread]
			if inCall[thread] && writesState(thread) && !proceed() {
				must(d.t, cmd.Process.Kill())
				continue
			}
		}
		if signal == atCall || signal == syscall.SIGTRAP || signal == syscall.SIGSTOP {
			signal = 0 // tracing caused it
		}
		// This fails only for a thread that has ended.
		_ = syscall.PtraceSyscall(thread, int(signal))
	}
	return status.ExitStatus(), d.Read("traced.log")
}

// writesState reports whether a held thread is about to change or sync a state
// file or a copy of one. Backups and descriptions of locks are neither.
func writesState(thread int) bool {
	var call, descriptor int
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/syscall", thread))
	if _, err := fmt.Sscan(string(line), &call, &descriptor); err != nil ||
		!slices.Contains([]int{syscall.SYS_WRITE, syscall.SYS_PWRITE64, syscall.SYS_FTRUNCATE, syscall.SYS_FSYNC}, call) {
		return false
	}
	path, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", thread, descriptor))
	name := filepath.Base(path)
	return strings.Contains(name, ".tfstate") && !strings.HasSuffix(name, ".backup") && !strings.HasSuffix(name, ".lock.info")
}
