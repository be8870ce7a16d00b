package io.kerf.controller.gpuclass;

/** A GPUClass that makes no sense. The message names the field, the cause and the valid choices. */
final class InvalidClassException extends Exception {
    InvalidClassException(String message) {
        super(message);
    }
}
