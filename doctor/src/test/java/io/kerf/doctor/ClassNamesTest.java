package io.kerf.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import org.junit.jupiter.api.Test;

/** It is here because the doctor depends on every other module of the product. */
class ClassNamesTest {
    @Test
    void noTwoClassesHaveTheSameName() {
        List<String> names = new ClassFileImporter()
                .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS).importPackages("io.kerf").stream()
                        .filter(JavaClass::isTopLevelClass)
                        .filter(type -> !isOfAProtocol(type))
                        .map(JavaClass::getSimpleName)
                        .filter(name -> !name.equals("Main") && !name.equals("package-info"))
                        .toList();

        assertThat(names)
                .contains("GpuState", "NodeState", "NodeSnapshot", "MetaxAdapter")
                .doesNotHaveDuplicates();
    }

    /** The protocols name their own messages and services. */
    private static boolean isOfAProtocol(JavaClass type) {
        return type.getPackageName().contains(".wire");
    }
}
