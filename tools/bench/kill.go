package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"strand/tools/ledger"
)

// parallelism is Terraform's default, and so the most calls that can be in flight.
const parallelism = 10

// losses is what a series of kills left.
type losses struct {
	missing []int // objects that exist but are not in the state, for each kill that left one
	torn    int   // kills that left no readable state
}

// kill starts each apply from a state too large for every update to be saved
// at once, unless it is slow, as these are.
func (b *bench) kill() error {
	const existing, added = 300, 200
	plugins, err := b.ledgerPlugins()
	if err != nil {
		return err
	}
	heading(fmt.Sprintf("Objects created but missing from a readable state, over %d kills of an apply that adds to %d objects, at 100 ms a call.", b.kills, existing),
		"", "mean", "most", "unreadable states")
	for _, p := range []program{b.stock, b.strand} {
		dir, err := b.newWorkdir(p, ledgerWorkload(existing), "-plugin-dir="+plugins)
		if err != nil {
			return err
		}
		if _, err := dir.run(b.ctx, 0, "apply", "-auto-approve", "-parallelism=100"); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir.path, "main.tf"), []byte(ledgerWorkload(existing + added).files["main.tf"]), 0o644); err != nil {
			return err
		}
		if _, err := dir.run(b.ctx, 0, "plan", "-out=plan"); err != nil {
			return err
		}
		lost, err := b.killRepeatedly(dir)
		if err != nil {
			return err
		}
		sum := 0
		for _, missing := range lost.missing {
			sum += missing
		}
		most := slices.Max(append(lost.missing, 0))
		row(p.name, fmt.Sprintf("%.1f", float64(sum)/float64(max(1, len(lost.missing)))),
			b.judge(strconv.Itoa(most), p != b.strand || most <= parallelism),
			b.judge(strconv.Itoa(lost.torn), p != b.strand || lost.torn == 0))
	}
	return nil
}

func (b *bench) killRepeatedly(dir workdir) (lost losses, err error) {
	state, record := filepath.Join(dir.path, "terraform.tfstate"), filepath.Join(dir.path, ledgerFile)
	before, err := os.ReadFile(state)
	if err != nil {
		return lost, err
	}
	random := rand.New(rand.NewPCG(1, 2)) // the same moments for each program
	for range b.kills {
		if err := errors.Join(os.WriteFile(state, before, 0o644), os.Remove(record)); err != nil {
			return lost, err
		}
		if err := b.killOnce(dir, record, time.Duration(random.Int64N(int64(time.Second)))); err != nil {
			return lost, err
		}
		// The program reads its own state, since Strand may need its recovery copy.
		// One that cannot prints nothing, which counts as torn.
		content, _ := dir.command(b.ctx, "state", "pull").Output()
		pulled := filepath.Join(dir.path, "pulled.json")
		if err := os.WriteFile(pulled, content, 0o644); err != nil {
			return lost, err
		}
		switch missing, err := ledger.Missing(record, pulled); {
		case errors.Is(err, ledger.ErrTorn):
			lost.torn++
		case err != nil:
			return lost, err
		default:
			lost.missing = append(lost.missing, missing)
		}
	}
	return lost, nil
}

// killOnce kills an apply and its provider, delay after the first object appears.
func (b *bench) killOnce(dir workdir, record string, delay time.Duration) error {
	ctx, kill := context.WithTimeout(b.ctx, time.Minute)
	defer kill()
	go func() {
		defer kill()
		for _, err := os.Stat(record); err != nil && ctx.Err() == nil; _, err = os.Stat(record) {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(delay)
	}()
	const killed = -1
	_, err := dir.run(ctx, killed, "apply", "plan")
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return errors.New("the apply created nothing in a minute")
	}
	return errors.Join(err, b.ctx.Err())
}
