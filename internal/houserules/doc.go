// Package houserules holds the tests of rules that apply to the whole repository.
package houserules
