// Package catalog holds immutable descriptions of tables, views and indexes.
//
// It is part of Riffle's engine and is not offered as an API.
package catalog
