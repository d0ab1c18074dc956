package main

type schemaCmd struct{}
