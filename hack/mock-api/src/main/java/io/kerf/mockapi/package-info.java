/** An in-memory API server, for tests that need no cluster. */
@NullMarked
package io.kerf.mockapi;

import org.jspecify.annotations.NullMarked;
