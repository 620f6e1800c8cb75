// Package endpoint is the target's end of the wire protocol: it finds the driver,
// and takes the fork server's and the child's steps of each round.
//
// The steps are safe in the child of a raw fork.
package endpoint
