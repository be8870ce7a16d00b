/** Which sharing group this node is in, and what that group asks for. */
@NullMarked
package io.kerf.node.deviceplugin.config;

import org.jspecify.annotations.NullMarked;
