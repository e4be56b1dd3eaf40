apiVersion: v2
name: jobwright
description: A Kubernetes Job and CronJob controller whose decisions are made by a sandboxed WebAssembly core
type: application
version: 0.1.0
appVersion: 0.1.0
