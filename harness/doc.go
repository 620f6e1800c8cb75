// Package harness measures: it turns a Plan into runs, and the runs into a record.
//
// A program that uses it calls Init first of all, because the harness starts that same
// program again as its workers and built-in targets. Then Open prepares the targets, and
// Measure or Sweep runs them. Replay runs saved inputs. All of this needs Linux.
package harness
