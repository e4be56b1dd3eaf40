apiVersion: v2
name: jobwright
description: A Kubernetes Job and CronJob controller whose decisions are made by a sandboxed WebAssembly core
type: application
version: 0.2.0
appVersion: 0.2.0
