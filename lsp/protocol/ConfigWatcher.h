// ConfigWatcher.h - Applies the current mlird.json to each open document.

#pragma once

namespace mlird::protocol {

class Server;
struct OpenDocument;

/// Reloads the configuration of `document`, and rechecks it if that has
/// changed.
void refreshProject(Server &server, OpenDocument &document);

} // namespace mlird::protocol
