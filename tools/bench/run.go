package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// program is one of the binaries that are compared.
type program struct {
	name, path string
}

// cost is what one command took. The zero value stands for one that reached
// its time limit, or that came after such a one.
type cost struct {
	cpu, wall time.Duration
	memory    int64 // the peak, in bytes
}

func (c cost) finished() bool { return c != cost{} }

// The commands of one run, in order.
const (
	planPhase = iota
	applyPhase
	replanPhase
	destroyPhase
	phaseCount
)

var phaseNames = [phaseCount]string{"plan", "apply", "no-op plan", "destroy"}

type costs [phaseCount]cost

// total is the CPU time of all the phases, or zero if one did not finish.
func (c costs) total() (sum time.Duration) {
	for _, phase := range c {
		if !phase.finished() {
			return 0
		}
		sum += phase.cpu
	}
	return sum
}

// peak is the most memory that any phase took.
func (c costs) peak() (peak int64) {
	for _, phase := range c {
		peak = max(peak, phase.memory)
	}
	return peak
}

// workdir is an initialized folder in which one program runs one workload.
type workdir struct {
	program program
	path    string
}

func (b *bench) newWorkdir(p program, w workload, initArgs ...string) (workdir, error) {
	path, err := os.MkdirTemp(b.scratch, "run")
	if err != nil {
		return workdir{}, err
	}
	dir := workdir{p, path}
	for name, content := range w.files {
		file := filepath.Join(path, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(content), 0o644)); err != nil {
			return dir, err
		}
	}
	_, err = dir.run(b.ctx, 0, append([]string{"init"}, initArgs...)...)
	return dir, err
}

// command prepares a command that sees none of the user's settings. The end of
// ctx kills it and its providers.
func (d workdir) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, d.program.path, args...)
	cmd.Dir = d.path
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + d.path, "TMPDIR=" + filepath.Dir(d.path), "CHECKPOINT_DISABLE=1", "TF_CLI_ARGS=-no-color"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// tail keeps the end of a command's output. On Linux a child's peak of memory is at least
// its parent's, so the benchmark must stay smaller than what it measures.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	all := append(*t, p...)
	*t = all[:copy(all, all[max(0, len(all)-2000):])]
	return len(p), nil
}

// run runs a command that must exit with the given code, or reach ctx's deadline.
func (d workdir) run(ctx context.Context, wantCode int, args ...string) (cost, error) {
	cmd := d.command(ctx, args...)
	var out tail
	cmd.Stdout, cmd.Stderr = &out, &out
	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return cost{}, nil
	}
	state := cmd.ProcessState
	if state == nil {
		return cost{}, err
	}
	if state.ExitCode() != wantCode {
		return cost{}, fmt.Errorf("%s %s: want exit status %d, got: %s\n%s", d.program.name, args[0], wantCode, state, out)
	}
	memory := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		memory *= 1024
	}
	return cost{cpu: state.UserTime() + state.SystemTime(), wall: wall, memory: memory}, nil
}

// runOnce takes a workload through the phases, and stops at one that exceeds limit.
func (b *bench) runOnce(p program, w workload, limit time.Duration) (result costs, err error) {
	dir, err := b.newWorkdir(p, w)
	defer func() { err = errors.Join(err, os.RemoveAll(dir.path)) }()
	if err != nil {
		return result, err
	}
	commands := [phaseCount][]string{
		planPhase:    slices.Concat([]string{"plan", "-out=plan"}, w.args),
		applyPhase:   {"apply", "plan"},
		replanPhase:  slices.Concat([]string{"plan", "-detailed-exitcode"}, w.args),
		destroyPhase: slices.Concat([]string{"destroy", "-auto-approve"}, w.args),
	}
	var codes [phaseCount]int
	if w.fails {
		// The failed postconditions would also stop a refresh.
		codes[applyPhase], codes[replanPhase] = 1, 1
		commands[destroyPhase] = append(commands[destroyPhase], "-refresh=false")
	}
	for phase, args := range commands {
		ctx, cancel := context.WithTimeout(b.ctx, limit)
		result[phase], err = dir.run(ctx, codes[phase], args...)
		cancel()
		if !result[phase].finished() {
			break
		}
	}
	return result, err
}

type measurement struct {
	program, shape string
	n              int
}

// measure is runOnce, but each suite that asks gets the same result.
func (b *bench) measure(p program, shape string, n int, limit time.Duration) (costs, error) {
	key := measurement{p.name, shape, n}
	if result, ok := b.measured[key]; ok {
		return result, nil
	}
	result, err := b.runOnce(p, shapes[shape](n), limit)
	if err != nil {
		return result, fmt.Errorf("%s at N = %d: %w", shape, n, err)
	}
	b.measured[key] = result
	return result, nil
}
