package io.kerf.node.state;

/** Measures how long the node takes to hand devices out and to take them back. */
public interface OperationTimer {
    enum Operation {
        PREPARE,
        UNPREPARE
    }

    interface Work<T, E extends Exception> {
        T run() throws E;
    }

    <T, E extends Exception> T time(Operation operation, Work<T, E> work) throws E;
}
