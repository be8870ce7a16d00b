import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassFileVersion;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;

/**
 * Gives picocli's classes in a jar the format of Java 8. They are compiled for Java 5, and an AOT cache leaves out a class
 * with no stack maps, and each that needs it. The jar must also be on the class path.
 */
void main(String[] args) throws IOException {
    var types = ClassHierarchyResolver.ofResourceParsing(ClassLoader.getSystemClassLoader());
    var format = ClassFile.of(
            ClassFile.StackMapsOption.GENERATE_STACK_MAPS, ClassFile.ClassHierarchyResolverOption.of(types));
    ClassTransform version = (builder, element) ->
            builder.with(element instanceof ClassFileVersion ? ClassFileVersion.of(ClassFile.JAVA_8_VERSION, 0) : element);
    ClassTransform upgrade = version.andThen(ClassTransform.transformingMethodBodies(CodeTransform.ACCEPT_ALL));
    try (var jar = FileSystems.newFileSystem(Path.of(args[0]));
            var classes = Files.newDirectoryStream(jar.getPath("picocli"), "*.class")) {
        for (Path file : classes) {
            Files.write(file, format.transformClass(format.parse(file), upgrade));
        }
    }
}
