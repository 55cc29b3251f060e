// Package install checks that the README works for someone outside the checkout.
package install
