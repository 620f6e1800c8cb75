// Package proc watches and ends the processes that bench has started, and what they leave behind.
package proc
