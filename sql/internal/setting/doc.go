// Package setting knows the names, meanings and defaults of a session's settings.
//
// SET, RESET, current_setting and the keys of a data source name all go through
// the one table in setting.go.
//
// It is part of Riffle's engine and is not offered as an API.
package setting
