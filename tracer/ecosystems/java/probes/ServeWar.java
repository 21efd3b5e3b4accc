import java.nio.file.Files;
import org.apache.catalina.Container;
import org.apache.catalina.Wrapper;
import org.apache.catalina.core.StandardContext;
import org.apache.catalina.startup.Tomcat;
import org.apache.tomcat.util.scan.StandardJarScanner;

/** Deploys a WAR, and listens only if that worked. */
public class ServeWar {
    public static void main(String[] arguments) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(Files.createTempDirectory("tomcat").toString());
        tomcat.setPort(8080);
        tomcat.setSilent(true);
        tomcat.enableNaming();
        tomcat.getHost().getAppBaseFile().mkdirs();
        StandardContext context = (StandardContext) tomcat.addWebapp("", arguments[0]);
        // Its warnings about these would be the last lines of a failed start.
        context.setClearReferencesObjectStreamClassCaches(false);
        context.setClearReferencesRmiTargets(false);
        context.setClearReferencesThreadLocals(false);
        ((StandardJarScanner) context.getJarScanner()).setScanClassPath(false);
        try {
            tomcat.start();
            if (!context.getState().isAvailable()) System.exit(1); // Tomcat has logged why
            // A servlet would otherwise load with its first request.
            for (Container servlet : context.findChildren()) ((Wrapper) servlet).load();
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1);
        }
        tomcat.getConnector();
        tomcat.getServer().await();
    }
}
