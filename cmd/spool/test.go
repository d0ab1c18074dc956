package main

type testCmd struct{}

type replayCmd struct{}
