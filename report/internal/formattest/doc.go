// Package formattest tests the HTML, Markdown and JUnit formats on reports that are built by hand.
package formattest
