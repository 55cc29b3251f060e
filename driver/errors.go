package driver

import "github.com/riffledb/riffle/vexec/fault"

// An Error is any failure that Riffle reports. Find it with [errors.As]. Its
// fields are Code, Msg, Constraint (the name of the constraint that failed, if
// one did), and Line and Col (from 1; zero if the failure has no place in the SQL).
type Error = fault.Error

// A Code names a kind of failure. Codes are stable across releases; messages are not.
type Code = fault.Code

// The kinds of failure.
const (
	CodeSyntax        = fault.Syntax        // the text is not SQL
	CodeInvalid       = fault.Invalid       // the SQL or an argument makes no sense
	CodeUnsupported   = fault.Unsupported   // valid SQL that Riffle lacks
	CodeNotFound      = fault.NotFound      // an unknown table, column, function or setting
	CodeAlreadyExists = fault.AlreadyExists // the name is taken
	CodeTypeMismatch  = fault.TypeMismatch  // no operator or function takes these types
	CodeConversion    = fault.Conversion    // a value does not cast
	CodeOutOfRange    = fault.OutOfRange    // overflow, or a value outside a function's domain
	CodeCardinality   = fault.Cardinality   // a scalar subquery gave several rows
	CodeNotNull       = fault.NotNull       // a NOT NULL constraint failed
	CodeUnique        = fault.Unique        // a PRIMARY KEY or UNIQUE constraint failed
	CodeCheck         = fault.Check         // a CHECK constraint failed
	CodeForeignKey    = fault.ForeignKey    // a FOREIGN KEY constraint failed
	CodeTransaction   = fault.Transaction   // not allowed in this transaction state
	CodeReadOnly      = fault.ReadOnly      // a write to a read-only database or transaction
	CodeBusy          = fault.Busy          // the writer's place did not come free in time
	CodeLocked        = fault.Locked        // another process holds the database
	CodeClosed        = fault.Closed        // the database or the statement is closed
	CodeCanceled      = fault.Canceled      // the context ended
	CodeForbidden     = fault.Forbidden     // external_access forbids it
	CodeFile          = fault.File          // a data file is missing or malformed
	CodeIO            = fault.IO            // the database's own storage failed
	CodeCorrupt       = fault.Corrupt       // stored data is damaged, or is not Riffle's
	CodeOutOfMemory   = fault.OutOfMemory   // memory_limit is too small for the statement
	CodeLimitExceeded = fault.LimitExceeded // past a documented limit of size or nesting
	CodeInternal      = fault.Internal      // a bug in Riffle
)
