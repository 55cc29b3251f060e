// Package cache keeps stored values in pages of the memory pool, and gives the
// pages back, least lately used first, when the pool runs short.
//
// It has no map: whoever describes a value embeds its [Slot], so a hit costs one
// atomic operation.
//
// It is part of Riffle's engine and is not offered as an API.
package cache
