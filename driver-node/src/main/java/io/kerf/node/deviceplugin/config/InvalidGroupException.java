package io.kerf.node.deviceplugin.config;

/** Settings that cannot be used. The message says where they are and what is wrong. */
final class InvalidGroupException extends Exception {
    InvalidGroupException(String message) {
        super(message);
    }
}
