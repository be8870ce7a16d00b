package io.kerf.kube.config;

/** A config that cannot be used. The message names the field, the cause and the valid choices. */
public final class InvalidConfigException extends Exception {
    InvalidConfigException(String message) {
        super(message);
    }
}
