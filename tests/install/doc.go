// Package install checks that the examples of the README and the docs run, and that
// Riffle installs for someone outside the checkout.
package install
