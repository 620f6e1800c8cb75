// Package scratch provides a temporary folder that does not outlive bench, however that ends.
//
// A janitor process holds one end of a pipe, and bench and its workers hold the other.
// When the last of them is gone, the janitor removes the folder.
package scratch

// Role is the first argument of a janitor process.
const Role = "__janitor"
