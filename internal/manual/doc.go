// Package manual holds the tests of the repository as a whole: its layout, the
// direction of its imports, and the commands, links and tables in its docs.
package manual
