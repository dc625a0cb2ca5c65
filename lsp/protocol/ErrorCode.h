// ErrorCode.h - The error codes of JSON-RPC and LSP.

#pragma once

namespace mlird::protocol {

enum class ErrorCode {
  ParseError = -32700,
  InvalidRequest = -32600,
  MethodNotFound = -32601,
  InvalidParams = -32602,
  InternalError = -32603,
  ServerNotInitialized = -32002,
  RequestCancelled = -32800,
  ContentModified = -32801,
  RequestFailed = -32803,
};

} // namespace mlird::protocol
