// Package daemontest tests the whole daemon, in one process, between loopback fakes of each platform and of the model.
// It holds tests alone: start at world_test.go.
package daemontest
