package io.kerf.node;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PrepareRehearsalTest {
    /** In a pod its failure would go unnoticed. */
    @Test
    void runsToItsEndAndLeavesNothing(@TempDir Path folder) throws Exception {
        PrepareRehearsal.runIn(folder);

        assertThat(folder).isEmptyDirectory();
    }
}
