// Package folder owns a database's folder: the marker that gives its format, the
// lock that names its holder, the seal of a clean close, and the order in which a new one is made.
//
// It never changes a folder that is not Riffle's, or is of a newer format.
//
// It is part of Riffle's engine and is not offered as an API.
package folder
