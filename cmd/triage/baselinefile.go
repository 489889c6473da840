package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/triage/triage/engine"
)

func (o *outputs) loadBaseline() (*engine.Baseline, error) {
	if _, err := os.Stat(o.baseline); !errors.Is(err, os.ErrNotExist) {
		return engine.LoadBaseline(o.baseline)
	}
	if !o.update {
		return nil, fmt.Errorf("%s: there is no such baseline; create it with --update-baseline", o.baseline)
	}
	return &engine.Baseline{}, nil
}

func copyOf(b *engine.Baseline) (*engine.Baseline, error) {
	data, err := b.MarshalJSON()
	if err != nil {
		return nil, err
	}
	duplicate := &engine.Baseline{}
	return duplicate, duplicate.UnmarshalJSON(data)
}

// writeBaseline also takes in what other runs have saved since this one began. The file must be locked.
func (d *delivery) writeBaseline(w io.Writer, baseline *engine.Baseline, unseen []engine.BaselineEntry) error {
	if d.prune {
		for _, entry := range unseen {
			baseline.Remove(entry.Fingerprint)
		}
	}
	saved, err := d.loadBaseline()
	if err != nil {
		return err
	}
	// A run changes none of the users' own keys, so nothing can conflict.
	baseline.Merge(d.baselineBefore, saved)
	return encodeBaseline(w, baseline)
}

func encodeBaseline(w io.Writer, baseline *engine.Baseline) error {
	data, err := baseline.MarshalJSON()
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

// lockPath is not the baseline's own, as that file is replaced while the lock is held.
func lockPath(baseline string) string {
	baseline = targetOf(baseline)
	return filepath.Join(filepath.Dir(baseline), "."+filepath.Base(baseline)+".lock")
}

// lockBaseline waits for other runs to finish saving. Unlocking removes the lock's file, to
// leave the checkout clean, so a run that was waiting on that file has to start again.
func lockBaseline(ctx context.Context, baseline string) (unlock func(), err error) {
	for {
		lock := flock.New(lockPath(baseline), flock.SetPermissions(0o666))
		if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
			return nil, fmt.Errorf("%s: cannot be locked: %w", baseline, err)
		}
		held, heldErr := lock.Stat()
		named, namedErr := os.Stat(lock.Path())
		if heldErr == nil && namedErr == nil && os.SameFile(held, named) {
			return func() {
				// Windows cannot remove a file that is open. There it stays, and does no harm.
				_ = os.Remove(lock.Path())
				_ = lock.Close()
			}, nil
		}
		if err := errors.Join(heldErr, lock.Close()); err != nil {
			return nil, fmt.Errorf("%s: cannot be locked: %w", baseline, err)
		}
	}
}
