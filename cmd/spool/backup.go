package main

type backupCmd struct{}

type restoreCmd struct{}
