// Package history remembers sightings between runs, in a SQLite file.
//
// This file opens one, and schema.sql is its released format. record.go adds a run's
// sightings, past.go reads a group's days back, and trend.go judges them. All
// writing is in transactions with a rollback journal, so the file is whole by itself
// whenever no run is at work.
package history

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/ncruces/go-sqlite3"
)

const (
	version = 1
	// applicationID is "trig". It tells a history from other SQLite files.
	applicationID = 0x74726967
	// patience is how long to wait for the other runs that have the file.
	patience = 10 * time.Minute
)

//go:embed schema.sql
var schema string

var errForeign = errors.New("this is no history of triage's, and is left as it is; name another file")

// A File is an open history. It is not safe for concurrent use.
type File struct {
	ctx        context.Context
	path       string
	conn       *sqlite3.Conn
	statements map[string]*sqlite3.Stmt
}

// Open opens a history that exists. The context can end any later wait or query.
func Open(ctx context.Context, path string) (*File, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf(`%s: there is no such history; start one with "triage run --history"`, path)
	}
	return OpenOrCreate(ctx, path)
}

// OpenOrCreate starts a history where there is no file, or an empty one.
func OpenOrCreate(ctx context.Context, path string) (*File, error) {
	f := &File{ctx: ctx, path: path, statements: map[string]*sqlite3.Stmt{}}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, f.explain(errForeign)
	}
	// SQLite gives names such as :memory: a meaning of their own.
	absolute, err := filepath.Abs(path)
	if err == nil {
		f.conn, err = sqlite3.OpenFlags(absolute, sqlite3.OPEN_READWRITE|sqlite3.OPEN_CREATE)
	}
	if err != nil {
		return nil, f.explain(err)
	}
	f.conn.SetInterrupt(ctx)
	if err := f.prepare(); err != nil {
		return nil, errors.Join(f.explain(err), f.Close())
	}
	return f, nil
}

func (f *File) prepare() error {
	if err := f.conn.BusyTimeout(patience); err != nil {
		return err
	}
	if isEmpty, err := f.check(); err != nil || !isEmpty {
		return err
	}
	return f.write(func() error {
		// Another run may have come first.
		if isEmpty, err := f.check(); err != nil || !isEmpty {
			return err
		}
		return f.conn.Exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d; %s", applicationID, version, schema))
	})
}

// check accepts a history of this version, and a file of no bytes.
func (f *File) check() (isEmpty bool, err error) {
	err = f.query("SELECT application_id, user_version FROM pragma_application_id, pragma_user_version", func(row *sqlite3.Stmt) error {
		// While the row is open, no other run can write.
		info, err := os.Stat(f.path)
		switch stored := row.ColumnInt(1); {
		case err != nil:
			return err
		case info.Size() == 0:
			isEmpty = true
		case row.ColumnInt64(0) != applicationID || stored < 1:
			return errForeign
		case stored > version:
			return fmt.Errorf("the history's version is %d, and this release reads up to %d; upgrade triage", stored, version)
		}
		return nil
	})
	return isEmpty, err
}

// Close closes the file.
func (f *File) Close() error {
	for _, statement := range f.statements {
		// Its error is that of its last use.
		_ = statement.Close()
	}
	return f.explain(f.conn.Close())
}

func (f *File) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case f.ctx.Err() != nil:
		return f.ctx.Err()
	case errors.Is(err, sqlite3.NOTADB):
		err = errForeign
	case errors.Is(err, sqlite3.CORRUPT):
		err = errors.New("the history is damaged; restore it, or remove it to start afresh")
	case errors.Is(err, sqlite3.BUSY):
		err = fmt.Errorf("another program has kept the history locked for %v", patience)
	}
	return fmt.Errorf("%s: %w", f.path, err)
}

// write does all of a change or none. It takes the lock first, so that runs queue and do not deadlock.
func (f *File) write(change func() error) error {
	transaction, err := f.conn.BeginImmediate()
	if err != nil {
		return err
	}
	if err = change(); err == nil {
		err = transaction.Commit()
	}
	if err != nil {
		// SQLite has rolled back already after some errors.
		_ = transaction.Rollback()
	}
	return err
}

// statement prepares SQL once, and binds its arguments, which are text or integers.
func (f *File) statement(sql string, args ...any) (s *sqlite3.Stmt, err error) {
	if s = f.statements[sql]; s == nil {
		if s, _, err = f.conn.Prepare(sql); err != nil {
			return nil, err
		}
		f.statements[sql] = s
	}
	for i := 0; i < len(args) && err == nil; i++ {
		switch arg := args[i].(type) {
		case string:
			err = s.BindText(i+1, arg)
		case int64:
			err = s.BindInt64(i+1, arg)
		default:
			err = errors.ErrUnsupported
		}
	}
	return s, err
}

func (f *File) exec(sql string, args ...any) error {
	s, err := f.statement(sql, args...)
	if err != nil {
		return err
	}
	return s.Exec()
}

func (f *File) query(sql string, use func(row *sqlite3.Stmt) error, args ...any) error {
	s, err := f.statement(sql, args...)
	if err != nil {
		return err
	}
	for err == nil && s.Step() {
		err = use(s)
	}
	if err == nil {
		err = s.Err()
	}
	// Reset repeats the error of the last step.
	_ = s.Reset()
	return err
}

// DropBefore forgets the sightings before a day, and the groups and variants that then have none.
func (f *File) DropBefore(day time.Time) (dropped int, err error) {
	start := day.UTC().Truncate(24 * time.Hour).Unix()
	err = f.write(func() error {
		if err := f.exec("DELETE FROM sightings WHERE time < ?", start); err != nil {
			return err
		}
		dropped = int(f.conn.Changes())
		if err := f.exec("DELETE FROM days WHERE last_time < ?", start); err != nil {
			return err
		}
		return f.conn.Exec(`DELETE FROM variants WHERE id NOT IN (SELECT variant_id FROM sightings);
			DELETE FROM groups WHERE id NOT IN (SELECT group_id FROM days)`)
	})
	if err == nil && dropped > 0 {
		err = f.conn.Exec("VACUUM")
	}
	return dropped, f.explain(err)
}
