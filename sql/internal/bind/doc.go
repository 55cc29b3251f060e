// Package bind turns a syntax tree into a plan: it resolves names, gives every
// expression a type, and lowers SQL's many forms to the few nodes of package plan.
//
// A subquery becomes a join, marked Lateral if it reads the row outside it. The
// plan is right but naive: making it fast is the optimizer's job. Every error
// carries its place in the text. Start reading at context.go, then select.go.
//
// It is part of Riffle's engine and is not offered as an API.
package bind
