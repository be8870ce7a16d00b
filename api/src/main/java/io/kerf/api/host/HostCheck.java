package io.kerf.api.host;

import java.io.IOException;
import java.util.List;

/** Checks what one vendor's GPUs need of the host. It is run again and again, and only reads a few files. */
public interface HostCheck {
    List<Finding> run() throws IOException;
}
