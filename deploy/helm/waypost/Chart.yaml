apiVersion: v2
name: waypost
description: A stateless gRPC navigation service for game servers and bots
type: application
version: 0.1.0
appVersion: "0.1.0"
