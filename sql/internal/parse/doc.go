// Package parse turns SQL text into the trees of package ast.
//
// Users write standard, DuckDB, PostgreSQL and SQLite SQL, and TiDB's parser
// reads MySQL, which gives much of the same text another meaning. So TiDB never
// sees a byte that the user wrote. A statement passes through five stages:
//
//  1. The lexer (lexer.go, tokens.go) cuts tokens and enforces the limits.
//  2. The router (route*.go) reads by hand what holds no query, and cuts the
//     heads and tails off the rest.
//  3. The normaliser (normalise*.go) writes MySQL text for each query and
//     expression. What that text cannot say goes in a side table, and a marker
//     such as $call(7, …) stands for entry 7.
//  4. TiDB (tidb.go) builds a tree.
//  5. The converter (convert*.go) makes Riffle's tree from TiDB's and the side
//     table. Any node that it does not expect is an error.
//
// Errors carry a span, which the caller turns into a line and a column. Start
// reading at parse.go.
//
// It is part of Riffle's engine and is not offered as an API.
package parse
