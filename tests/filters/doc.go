// Package filters tests runtime filters as a user sees them: through the driver,
// dynamic_filters() and EXPLAIN ANALYZE. It holds nothing but tests.
package filters
