// Package gormriffle lets GORM use Riffle.
//
//	db, err := gorm.Open(gormriffle.Open("shop.riffle"), &gorm.Config{})
//
// It is a module of its own, so that programs without GORM need not download it.
// Start reading at dialector.go.
package gormriffle
